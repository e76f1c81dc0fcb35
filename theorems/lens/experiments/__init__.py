"""The paper's figures, run again. The text has no images, so each caption's statement is what is checked."""
