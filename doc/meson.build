if build_examples
  subdir('examples')
endif
