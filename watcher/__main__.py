import atexit
import gc


def collect_less() -> None:
    """Imports and waiting fetches are many objects and no garbage: walking them cost a tenth of the CPU.

    A short command ends before the first walk. The later ones come sooner, to keep a daemon small.
    """
    gc.set_threshold(200_000, 1, 4)
    gc.callbacks.append(lambda _phase, _info: gc.set_threshold(50_000, 1, 4))
    atexit.register(gc.freeze)  # which spares a last walk over everything


def main() -> None:
    collect_less()

    from watcher.cli.main import main as run

    run()


if __name__ == "__main__":
    main()
