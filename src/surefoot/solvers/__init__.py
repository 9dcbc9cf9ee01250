"""The only package that names HiGHS or Clarabel."""
