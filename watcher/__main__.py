import atexit
import gc


def main() -> None:
    # Importing makes many objects and no garbage, so the collector's walks only slow a short command.
    gc.set_threshold(50_000, 1, 4)
    atexit.register(gc.freeze)

    from watcher.cli.main import main as run

    run()


if __name__ == "__main__":
    main()
