import atexit
import gc


def main() -> None:
    # Imports and waiting fetches are many objects and no garbage: walking them cost a tenth of the CPU.
    gc.set_threshold(200_000, 1, 4)
    atexit.register(gc.freeze)  # which spares a last walk over everything

    from watcher.cli.main import main as run

    run()


if __name__ == "__main__":
    main()
