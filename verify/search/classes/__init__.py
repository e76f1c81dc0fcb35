"""The search for members of classes that meet a claim's hypotheses, or break it."""
