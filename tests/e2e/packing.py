"""Files of every kind that `import` opens, as bytes."""

import io
import sqlite3
import subprocess
import tarfile
import zipfile

import openpyxl


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return out.getvalue()


def zstd(data):
    return subprocess.run(["zstd", "-1"], input=data, stdout=subprocess.PIPE, check=True).stdout


def workbook(sheets, edit=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def repacked(archive, changes):
    """`archive` with other content in some members, and without those that are None."""
    with zipfile.ZipFile(io.BytesIO(archive)) as old:
        members = {**{name: old.read(name) for name in old.namelist()}, **changes}
    return zipped({name: content for name, content in members.items() if content is not None})


def database(script, insert=None, rows=()):
    connection = sqlite3.connect(":memory:")
    connection.executescript(script)
    if insert:
        connection.executemany(insert, rows)
    connection.commit()
    return connection.serialize()
