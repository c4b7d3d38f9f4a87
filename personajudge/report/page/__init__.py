"""The HTML report: one file, which can load nothing and send nothing."""
