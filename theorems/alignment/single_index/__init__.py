"""One neuron and its teacher: Sections 2 and 3, and the Gaussian identities that the paper uses."""
