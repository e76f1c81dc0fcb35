"""Reports for people, each made from the JSON document of a run alone."""
