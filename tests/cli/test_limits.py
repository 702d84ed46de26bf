"""Input past a limit is refused in little memory."""

import gzip
import os
import resource
import zipfile

import pytest

MEGABYTE = 2**20


def gzip_of(megabytes, piece):
    return gzip.compress(piece * (MEGABYTE // len(piece))) * megabytes


def sparse(path, size):
    path.write_text("a\n")
    os.truncate(path, size)


def workbook(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.filelist[0].file_size = 2**31


FILES = {
    "line.txt": (lambda path: path.write_bytes(b"a " * 50 * MEGABYTE), "100,000 characters"),
    "lines.txt.gz": (lambda path: path.write_bytes(gzip_of(30, b"\n")), "20,000,000 lines"),
    "huge.txt": (lambda path: sparse(path, 2**32 + 1), "bytes of plain text"),
    "huge.csv": (lambda path: sparse(path, 2**30 + 1), "1,073,741,824 bytes"),
    "bomb.csv.gz": (lambda path: path.write_bytes(gzip_of(1025, b"a,b\n")), "decompressed"),
    "bomb.xlsx": (workbook, "decompressed"),
    "labels.tsv": (
        lambda path: path.write_text("".join(f"A b c d.\t{n}\n" for n in range(1001))),
        "1,000 labels",
    ),
    "symbols.cfg": (
        lambda path: path.write_text("".join(f"N{n} -> N{n + 1}\n" for n in range(2001))),
        "2,000",
    ),
    "long.cfg": (
        lambda path: path.write_bytes(gzip_of(900, b"S -> 'a'\n\n\n\n\n\n\n\n")),
        "bytes of grammar",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_it_is_refused_within_half_a_gigabyte(command, tmp_path, name):
    def cramped():
        resource.setrlimit(resource.RLIMIT_DATA, (512 * MEGABYTE,) * 2)

    write, message = FILES[name]
    write(path := tmp_path / name)
    arguments = ["grammar", "audit"] if name.endswith("cfg") else ["corpus"]
    arguments += ["--label-column", 2] * name.startswith("labels")
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    assert message in command(*arguments, path, status=2, preexec_fn=cramped, env=one_thread).stderr
    path.unlink()
