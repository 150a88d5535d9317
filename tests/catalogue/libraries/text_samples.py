# SPDX-License-Identifier: Apache-2.0
"""Compressed data, archives, markup and databases. The tools that make them are Debian's."""

import shlex
from pathlib import Path

from tests.catalogue.libraries.entry import Sample
from tests.e2e.libraries import compressible

FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf"


def written(name, text, **more):
    return Sample(name, text.lstrip().encode, **more)


TEXT = Sample("text", "seq 20000 | sed 's/$/ walls/'")
BINARY = Sample("binary", lambda: compressible(150_000))


def packed(suffix, command):
    return tuple(
        Sample(f"{one.name}.{suffix}", f"{command} {one.name}", (one,)) for one in (TEXT, BINARY)
    )


GZ = packed("gz", "gzip -nc")
XZ = packed("xz", "xz -0 -T2 --block-size=50000 -c")
FILTERED_XZ = packed("x86.xz", "xz -T1 --x86 --delta --lzma2=preset=0 --check=sha256 -c")
LZMA = packed("lzma", "xz -0 --format=lzma -c")
BZ2 = packed("bz2", "bzip2 -1c")
ZST = packed("zst", "zstd -c")
BR = packed("br", "brotli -5c")
WOFF2 = Sample("font.woff2", f"cp {FONT} font.ttf; woff2_compress font.ttf >&2; cat font.woff2")

TREE = "mkdir -p top/sub; mv text top; mv binary top/sub; ln -s text top/link; ln top/text top/same"
PACK = Sample(
    "objects.pack",
    "git init -q; seq 100 | cat text - >longer; "
    "git hash-object -w text longer binary | git pack-objects -q --stdout",
    (TEXT, BINARY),
)


def archive(name, options=""):
    return Sample(name, f"{TREE}; bsdtar {options} -acf {name} top; cat {name}", (TEXT, BINARY))


TAR = archive("tree.tar")
ARCHIVES = (
    TAR,
    *(archive(f"tree.{suffix}") for suffix in ("tar.gz", "tar.zst", "zip", "7z", "cpio", "iso")),
    archive("tree.xar", "--format xar"),
)


def package(compressor):
    fields = "Package: top\nVersion: 1\nArchitecture: all\nMaintainer: M\nDescription: D\n"
    control = f"mkdir -m 755 top/DEBIAN; printf {shlex.quote(fields)} >top/DEBIAN/control"
    build = f"dpkg-deb -Z{compressor} -z1 -b top top.deb >&2; cat top.deb"
    return Sample(f"{compressor}.deb", f"{TREE}; {control}; {build}", (TEXT, BINARY))


BOOKS = "".join(
    f'<book id="b{n}" m:year="{1900 + n}"><title>Wall &amp; k\u00e9y {n}</title>'
    f"<!-- {n} --><note>&maker; <![CDATA[<{n}>]]><?sort {n}?></note></book>\n"
    for n in range(40)
)
XML = written(
    "shelf.xml",
    f"""
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE shelf [
<!ELEMENT shelf (book*)> <!ELEMENT book (title, note?)>
<!ELEMENT title (#PCDATA)> <!ELEMENT note (#PCDATA)>
<!ATTLIST shelf xmlns:m CDATA #IMPLIED>
<!ATTLIST book id ID #REQUIRED m:year CDATA #IMPLIED kind CDATA "plain">
<!ENTITY maker "the press">
]>
<shelf xmlns:m="urn:meta">{BOOKS}</shelf>
""",
    damaged=6,
)
# Neither parser knows this encoding itself: expat asks the program, and libxml2 asks iconv.
CYRILLIC_XML = Sample(
    "koi8.xml",
    lambda: '<?xml version="1.0" encoding="KOI8-R"?><a>\u0436\u0443\u043a</a>'.encode("koi8-r"),
)
GZ_XML = Sample("shelf.xml.gz", "gzip -nc shelf.xml", (XML,))
HTML = written(
    "page.html",
    "<html><head><title>Walls</title></head><body>"
    + "".join(f"<p class=c{n}>A <b>key</b> &eacute; {n}<br>" for n in range(40)),
)
SCHEMA = written(
    "shelf.xsd",
    """
<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="shelf"><complexType><sequence>
<any processContents="skip" maxOccurs="unbounded"/>
</sequence></complexType></element></schema>
""",
)
STYLE = written(
    "list.xsl",
    """
<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform" xmlns:m="urn:meta"
              xmlns:s="http://exslt.org/strings">
<x:key name="by-id" match="book" use="@id"/>
<x:variable name="count" select="count(//book)"/>
<x:template match="/"><list of="{$count}" third="{key('by-id', 'b3')/title}">
<x:for-each select="//book"><x:sort select="@m:year" order="descending"/>
<item at="{format-number(position(), '00')}"><x:copy-of select="s:tokenize(title)"/></item>
</x:for-each></list></x:template>
</x:stylesheet>
""",
)

YAML = written(
    "settings.yaml",
    "%YAML 1.1\n---\nbase: &base {size: 1.5, names: [a, 'b c', \"\\u00e9\"]}\nitems:\n"
    + "".join(
        f"  - id: {n}\n    like: *base\n    text: |\n      line {n}\n      and more\n"
        for n in range(20)
    ),
    damaged=6,
)

DATABASE = Sample(
    "rows.db",
    """sqlite3 rows.db "create table t(a integer primary key, b text, c blob);
    insert into t select value, 'row ' || value, zeroblob(value) from generate_series(1, 150);
    create index by_b on t(b)"; cat rows.db""",
)
QUERIES = written(
    "queries.sql",
    """
select count(*), decimal_sum(a), hex(sha3(group_concat(b))) from t;
select b from t where b regexp '^row 1.$' order by b collate uint desc limit 3;
insert into t(b) select 'new ' || value from generate_series(1, 20);
pragma journal_mode = wal;
create virtual table words using fts5(b);
insert into words select b from t;
select count(*) from words where words match 'new';
vacuum;
pragma integrity_check;
.mode box
select a, b, length(c) from t limit 2;
.schema t
.dump t
""",
)

CALLS = Sample(
    "calls",
    f"gcc -O1 -Wall -Werror -o calls {shlex.quote(str(Path(__file__).with_name('calls.c')))} "
    "-lz -llzma -lbz2 -lzstd -lbrotlienc -lbrotlidec -lyaml -larchive; cat calls",
)
