"""The multi-index model: Sections 4 to 6 of the alignment paper."""
