"""What a command says of how to go on, once a limit has ended its work."""


def past_limit(limit: str) -> str:
    """`limit` is the option's name in Python, as `Result.limit` has it."""
    option = f"--{limit.replace('_', '-')}"
    return f"run it again with a larger {option}, or with {option} none"
