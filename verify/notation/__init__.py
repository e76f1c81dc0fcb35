"""The readers and printers. They import only the language."""
