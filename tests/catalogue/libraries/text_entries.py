# SPDX-License-Identifier: Apache-2.0
"""The libraries that read compressed data, archives, markup and databases."""

import shlex
import textwrap

from tests.catalogue.libraries import text_samples as s
from tests.catalogue.libraries.entry import Entry

PLAIN = (s.TEXT, s.BINARY)
MIXED = (s.TEXT, s.GZ[0], s.XZ[0], s.TAR, s.XML, s.DATABASE)
NGINX = '. "$HERE/nginx.sh"; serve'
CURL = "curl -sS --unix-socket web.sock $(printf 'http://web/%s ' {files})"


def python(modules, body):
    """One process runs the body for each `name`. Only a bad file may raise an exception."""
    script = f"""
import sys, {modules}
status = 0
for name in sys.argv[1:]:
    try:
{textwrap.indent(textwrap.dedent(body), " " * 8)}
    except Exception as error:
        status = print(name, repr(error)) or 1
sys.exit(status)
"""
    return f"python3 -c {shlex.quote(script)} {{files}}"


def unpacking(module):
    return python(module, f"sys.stdout.buffer.write({module}.open(name).read())")


ELEMENT_TREE = python(
    "xml.etree.ElementTree as tree", "print(tree.tostring(tree.parse(name).getroot()))"
)
LXML = python(
    "lxml.etree as tree",
    """
    document = tree.parse(name)
    print(tree.tostring(document), document.xpath("count(//book)"))
    print([(event, node.tag) for event, node in tree.iterparse(name, ("start", "end"))])
    print(tree.XSLT(tree.parse("list.xsl"))(document))
    print(tree.tostring(tree.fromstring(open(name, "rb").read()), method="c14n"))
    """,
)
PYYAML = python(
    "yaml",
    """
    print(yaml.dump(yaml.load(open(name, "rb"), yaml.CSafeLoader), Dumper=yaml.CSafeDumper))
    print(len(list(yaml.scan(open(name, "rb").read(), yaml.CSafeLoader))))
    """,
)
RUBY = """ruby --disable-gems -ryaml -e 'ARGV.each do |name|
    puts YAML.unsafe_load_file(name).to_yaml
rescue Psych::Exception => error
    puts error.message
end' {files}"""
MAGIC = python(
    "magic", 'print(magic.from_file(name), magic.from_buffer(open(name, "rb").read(), mime=True))'
)
SQLITE = python(
    "sqlite3",
    """
    db = sqlite3.connect(name)
    db.create_function("shout", 1, str.upper)
    print(db.execute("select a, shout(b), c from t order by b limit 30").fetchall())
    with db:
        db.executemany("insert into t(b) values (?)", [(str(n),) for n in range(20)])
    print(db.execute("pragma integrity_check").fetchall())
    """,
)
SQLITE_SHELL = "sqlite3 {file} <queries.sql"


def from_c(library, part):
    """The calls of a decoder's API that none of the programs makes."""
    command = f"chmod +x calls; $RUN ./calls {part} {{file}}"
    return Entry(library, "calls.c", command, (s.TEXT,), beside=(s.CALLS,), encodes=True)


ENTRIES = [
    Entry("libz.so.1", "git", "git index-pack --threads=2 {file}", (s.PACK,)),
    Entry(
        "libz.so.1", "nginx", f"{NGINX} $RUN; {CURL} -H Accept-Encoding:gzip", PLAIN, encodes=True
    ),
    Entry("libz.so.1", "pigz", "pigz -p2 -b32 -nc {files}", PLAIN, encodes=True),
    Entry("libz.so.1", "pigz -d", "pigz -dc {file}", s.GZ[:1]),
    Entry("libz.so.1", "python3", unpacking("gzip"), s.GZ),
    Entry("libz.so.1", "xmllint", "xmllint {files}", (s.GZ_XML,)),
    Entry("liblzma.so.5", "bsdcat", "bsdcat {files}", s.XZ + s.LZMA),
    Entry("liblzma.so.5", "dpkg-deb", "dpkg-deb --fsys-tarfile {file}", (s.package("xz"),)),
    Entry("liblzma.so.5", "python3", unpacking("lzma"), s.FILTERED_XZ + s.LZMA),
    Entry("liblzma.so.5", "xz -T2", "xz -0 -T2 --block-size=50000 {files}", PLAIN, encodes=True),
    Entry("liblzma.so.5", "xz -d -T2", "xz -T2 -dc {files}", s.XZ + s.FILTERED_XZ + s.LZMA),
    Entry("liblzma.so.5", "xz -l", "xz -lvv {files}", s.XZ + s.FILTERED_XZ),
    Entry("libbz2.so.1.0", "bsdcat", "bsdcat {files}", s.BZ2),
    Entry("libbz2.so.1.0", "bzip2", "bzip2 -1v {files}", PLAIN, encodes=True),
    Entry("libbz2.so.1.0", "bzip2 -d", "bzip2 -dc {file}", s.BZ2[:1]),
    Entry("libbz2.so.1.0", "python3", unpacking("bz2"), s.BZ2),
    Entry("libzstd.so.1", "bsdcat", "bsdcat {files}", s.ZST),
    Entry("libzstd.so.1", "bsdtar -c", "bsdtar --zstd -cf - @{file}", (s.TAR,), encodes=True),
    Entry("libzstd.so.1", "dpkg-deb", "dpkg-deb --fsys-tarfile {file}", (s.package("zstd"),)),
    Entry("libbrotlidec.so.1", "curl", f"{NGINX}; $RUN {CURL} --compressed", s.BR),
    Entry("libbrotlidec.so.1", "woff2_decompress", "woff2_decompress {file}", (s.WOFF2,)),
    Entry("libexpat.so.1", "python3", ELEMENT_TREE, (s.XML, s.CYRILLIC_XML)),
    Entry("libexpat.so.1", "xmlwf", "mkdir out; $RUN xmlwf -k -n -m -d out {files}", (s.XML,)),
    Entry("libxml2.so.2", "lxml", LXML, (s.XML,), beside=(s.STYLE,)),
    Entry("libxml2.so.2", "xmllint", "xmllint --format {files}", (s.XML, s.GZ_XML, s.CYRILLIC_XML)),
    Entry("libxml2.so.2", "xmllint --html", "xmllint --html {files}", (s.HTML,)),
    Entry("libxml2.so.2", "xmllint --sax", "xmllint --sax {files}", (s.XML,)),
    Entry(
        "libxml2.so.2",
        "xmllint --schema",
        "xmllint --noent --valid --schema shelf.xsd {files}",
        (s.XML,),
        beside=(s.SCHEMA,),
    ),
    Entry("libxml2.so.2", "xmllint --stream", "xmllint --stream --debug {files}", (s.XML,)),
    Entry("libxml2.so.2", "xsltproc", "xsltproc list.xsl {files}", (s.XML,), beside=(s.STYLE,)),
    Entry("libyaml-0.so.2", "PyYAML", PYYAML, (s.YAML,)),
    Entry("libyaml-0.so.2", "ruby", RUBY, (s.YAML,)),
    Entry("libarchive.so.13", "bsdcat", "bsdcat {files}", s.GZ[:1] + s.XZ[:1] + s.BZ2[:1] + s.ZST),
    Entry("libarchive.so.13", "bsdtar -t", "bsdtar -tvf {file}", s.ARCHIVES),
    Entry(
        "libarchive.so.13", "bsdtar -x", "bsdtar -xf {file}", (s.TAR,), allow_syscalls=("files",)
    ),
    Entry("libmagic.so.1", "file", "file -z {files}", MIXED),
    Entry("libmagic.so.1", "python3-magic", MAGIC, MIXED),
    Entry("libsqlite3.so.0", "python3", SQLITE, (s.DATABASE,)),
    Entry("libsqlite3.so.0", "sqlite3", SQLITE_SHELL, (s.DATABASE,), beside=(s.QUERIES,)),
    from_c("libz.so.1", "zlib"),
    from_c("liblzma.so.5", "lzma"),
    from_c("libbz2.so.1.0", "bz2"),
    from_c("libzstd.so.1", "zstd"),
    from_c("libbrotlidec.so.1", "brotli"),
    from_c("libyaml-0.so.2", "yaml"),
    from_c("libarchive.so.13", "archive"),
]
