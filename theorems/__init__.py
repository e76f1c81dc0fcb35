"""The bundled papers, a package each."""
