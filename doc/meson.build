if get_option('examples')
  subdir('examples')
endif
