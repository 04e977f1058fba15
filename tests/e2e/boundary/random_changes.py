"""Makes seeded random changes below the working directory: random_changes.py SEED COUNT [STEP TO PRINT AT].

Calls that fail are part of the test. Every symlink's text is a plain name, so no path leads out.
"""

import ctypes
import mmap
import os
import random
import shutil
import sys
import time

NAMES = ["a", "b", "c", "d", "e f", "\udcff\n"]
RENAME_EXCHANGE = 2
AT_FDCWD = -100


def new_path(rng):
    folders = [top for top, _, _ in os.walk(".")]
    return os.path.join(rng.choice(sorted(folders)), rng.choice(NAMES))


def old_path(rng):
    paths = [os.path.join(top, name) for top, folders, files in os.walk(".") for name in folders + files]
    return rng.choice(sorted(paths)) if paths else "a"


def any_path(rng):
    return rng.choice([new_path, old_path])(rng)


def write(rng, path, flags):
    fd = os.open(path, flags | os.O_NONBLOCK, rng.choice([0o644, 0o755, 0o444]))
    try:
        os.write(fd, rng.randbytes(rng.choice([0, 4, 4, 5000])))
    finally:
        os.close(fd)


def write_mapped(rng):
    with open(os.open(old_path(rng), os.O_RDWR | os.O_NONBLOCK), "r+b") as file, mmap.mmap(file.fileno(), 0) as view:
        view[0] = rng.randrange(256)


def write_and_hide(rng):
    path = old_path(rng)
    old = os.stat(path)
    fd = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    os.write(fd, rng.randbytes(min(old.st_size, 2)))
    os.close(fd)
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))


def write_removed(rng):
    path = old_path(rng)
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    try:
        os.unlink(path)
        write(rng, f"/proc/self/fd/{fd}", os.O_WRONLY | os.O_TRUNC)
    finally:
        os.close(fd)


def exchange(one, other):
    ctypes.CDLL(None).renameat2(AT_FDCWD, os.fsencode(one), AT_FDCWD, os.fsencode(other), RENAME_EXCHANGE)


def temporary(rng):
    return os.path.join(os.environ.get("TMPDIR", "/nonexistent"), rng.choice("xy"))


def change_mode(rng):
    path = old_path(rng)
    os.chmod(path, rng.choice([0o755, 0o700, 0o555] if os.path.isdir(path) else [0o644, 0o600, 0o755, 0o444]))


CHANGES = [
    (5, lambda rng: write(rng, any_path(rng), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)),
    (2, lambda rng: write(rng, any_path(rng), os.O_WRONLY | os.O_CREAT | os.O_APPEND)),
    (1, lambda rng: write(rng, old_path(rng), os.O_RDWR)),
    (1, write_mapped),
    (1, write_and_hide),
    (1, write_removed),
    (1, lambda rng: os.truncate(old_path(rng), rng.choice([0, 2, 9000]))),
    (4, lambda rng: os.mkdir(new_path(rng))),
    (2, lambda rng: os.unlink(old_path(rng))),
    (1, lambda rng: os.rmdir(old_path(rng))),
    (0.5, lambda rng: shutil.rmtree(old_path(rng) + "/")),
    (5, lambda rng: os.rename(old_path(rng), any_path(rng))),
    (2, lambda rng: exchange(old_path(rng), old_path(rng))),
    (2, lambda rng: os.link(old_path(rng), new_path(rng), follow_symlinks=False)),
    (1, lambda rng: os.symlink(rng.choice(NAMES), new_path(rng))),
    (0.3, lambda rng: os.mkfifo(new_path(rng))),
    (2, change_mode),
    (1, lambda rng: os.utime(old_path(rng), ns=(0, rng.randrange(10**18)), follow_symlinks=False)),
    (0.5, lambda rng: os.rename(old_path(rng), temporary(rng))),
    (0.5, lambda rng: os.rename(temporary(rng), any_path(rng))),
    (0.3, lambda rng: exchange(temporary(rng), old_path(rng))),
]


def main(seed, count, print_at=-1):
    rng = random.Random(seed)
    # In some runs the journal gets the time to record results halfway.
    pause_at = count // 2 if seed % 4 == 0 else -1
    for step in range(count):
        if step == print_at:
            print(os.getppid(), flush=True)
        if step == pause_at:
            time.sleep(0.25)
        try:
            rng.choices([change for _, change in CHANGES], [weight for weight, _ in CHANGES])[0](rng)
        except (OSError, ValueError):
            pass


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
