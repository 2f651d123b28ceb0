# The header-only C++ wrapper.
