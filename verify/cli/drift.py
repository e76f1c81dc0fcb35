"""The `drift` command."""

from typing import Annotated

import typer


def drift(
    optimizer: Annotated[str, typer.Option(help="muon, sgd, sign, or muon-polar (the normalised gradient).")],
    activation: Annotated[
        str, typer.Option(help="A name such as tanh or erf, or a formula in one variable.")
    ],
    dimension: Annotated[str, typer.Option(metavar="P", help="Input dimension, at least 2.")],
    rho: Annotated[str, typer.Option(metavar="R", help="Cosine of the angle to the teacher, read exactly.")],
    eta: Annotated[str, typer.Option(metavar="E", help="Step size, read exactly.")],
    digits: Annotated[int, typer.Option(metavar="D", help="Significant digits, at most 60.")] = 15,
    direction: Annotated[
        str | None,
        typer.Option(
            help="For sign: direction of w - w*, as spread, axis or 1,2,2,4.", show_default="spread"
        ),
    ] = None,
    bisector: Annotated[
        str | None, typer.Option(help="For sign: direction of w + w*.", show_default="1,-1,1,...")
    ] = None,
    samples: Annotated[
        int | None, typer.Option(help="For sign: simulated steps.", show_default="4e7/P, at most 1e6")
    ] = None,
    seed: Annotated[int, typer.Option(help="For sign: seed of the simulation.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Compute how much one optimiser step is expected to align a neuron with its teacher.

    Prints the mean change in the cosine over one finite step, and its coefficient of the step size.

    Example: lemmacheck drift --optimizer muon --activation tanh --dimension 10 --rho 0.9 --eta 0.01
    """
    import dataclasses
    import json

    from numerics.drift import drift as calculate
    from verify.estimate.activation import read_activation

    result = calculate(
        optimizer,
        read_activation(activation),
        dimension=dimension,
        rho=rho,
        eta=eta,
        digits=digits,
        direction=direction,
        bisector=bisector,
        samples=samples,
        seed=seed,
    )
    if as_json:
        fields = {key: value for key, value in dataclasses.asdict(result).items() if value is not None}
        typer.echo(json.dumps(fields, indent=2))
        return
    for label, value, error in (
        ("drift", result.drift, result.standard_error),
        ("first_order", result.first_order, result.first_order_standard_error),
    ):
        spread = "" if error is None else f"  (standard error {error}, {result.samples} samples)"
        typer.echo(f"{label:<12} {value}{spread}")
    for note in result.notes:
        typer.echo(note)
