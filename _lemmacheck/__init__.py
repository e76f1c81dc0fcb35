"""What runs in every pytest session, even in a project with its own ``verify`` or ``numerics``.

Nothing here imports the toolkit until a claim has been found.
"""
