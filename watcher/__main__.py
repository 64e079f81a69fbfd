import atexit
import gc

_FIRST_WALK = 200_000  # objects


def collect_less() -> None:
    """Imports and waiting fetches are many objects and no garbage: walking them cost a tenth of the CPU.

    What is there at the first walk counts as old, unseen. The later ones come sooner, to keep a daemon small.
    """

    def skip_first_walk(phase: str, _info: object) -> None:
        if phase == "start" and gc.get_threshold()[0] == _FIRST_WALK:
            gc.freeze()
            gc.unfreeze()
            gc.set_threshold(50_000, 1, 4)

    gc.set_threshold(_FIRST_WALK, 1, 4)
    gc.callbacks.append(skip_first_walk)
    atexit.register(gc.callbacks.remove, skip_first_walk)  # or it would undo the next line
    atexit.register(gc.freeze)  # which spares a last walk over everything


def main() -> None:
    collect_less()

    from watcher.cli.main import main as run

    run()


if __name__ == "__main__":
    main()
