"""`adbgate verify`"""

from adbgate_cli import startup


def run(args: list[str]) -> int:
    """Run a suite, print the verdict, and return the exit status."""
    with startup.loading():
        from adbgate_cli.arguments import verify_parser
        from adbgate_cli.verifying.request import open_folders, parse_request
        from adbgate_cli.verifying.supervisor import supervise

    request = parse_request(verify_parser(), args)
    return supervise(request, open_folders(request)).show()
