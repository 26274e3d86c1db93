"""Times kernels and models beside other libraries, and searches for better tilings."""
