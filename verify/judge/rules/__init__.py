"""The rules of inference, a module a subject. A rule keeps its name wherever it moves."""
