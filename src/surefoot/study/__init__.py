"""Study files, tables and XMCDA, turned into problems and run."""
