"""Where the command starts. It imports nothing first, so that even an early Ctrl-C is quiet."""

_INTERRUPTED = 130


def main() -> None:
    try:
        from personajudge import cli

        cli.main()
    except (KeyboardInterrupt, Exception) as error:
        # A library that is interrupted while it loads may raise an error of its own.
        cause: BaseException | None = error
        while cause and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__context__
        if cause is None:
            raise
        raise SystemExit(_INTERRUPTED) from None


if __name__ == "__main__":
    main()
