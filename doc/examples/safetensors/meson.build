# It needs PyTorch, safetensors, huggingface_hub and tqdm. test/files/ runs it.
safetensors_example = files('load_model.py')
