"""Small Word documents and PDFs, made for the tests."""

import base64
import io
import zipfile

import docx
from docx.oxml import parse_xml

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_ENCRYPTION = f"<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"


def pdf(*pages, encrypted=False):
    """Each page is its lines, or None for a scan."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", _ENCRYPTION]
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    for lines in pages:
        image = "q 500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
        shown = " ".join(f"({line}) Tj T*" for line in lines or ())
        stream = f"BT /F 12 Tf 14 TL 50 750 Td {shown} ET" if lines else image
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects)} 0 R"
            f"/Resources<</Font<</F {font}>>>>>>"
        )
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    locked = "/Encrypt 3 0 R/ID[<00><00>]" * encrypted
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{locked}>>\nstartxref\n{len(text)}\n"
    return f"{text}{table}{trailer}%%EOF\n".encode("cp1252")


def _add_part(document, name, kind, content_type, xml):
    part = docx.opc.part.Part(docx.opc.packuri.PackURI(name), content_type, xml.encode())
    document.part.relate_to(part, f"{RELATIONSHIPS}/{kind}")


def word_document(path, names):
    """Write a document that has the next of the `names` in each place where text can be."""
    document, name = docx.Document(), iter(names).__next__
    paragraph, whole = document.add_paragraph("Comparece don "), name()
    paragraph.add_run(whole[:3]).bold = True
    paragraph.add_run(whole[3:-2]).italic = True
    last = paragraph.add_run(f"{whole[-2:]}, que firma el contrato.")
    document.add_comment(last, f"Hay que llamar a {name()}.", author=name(), initials="ZQX")
    document.sections[0].header.paragraphs[0].text = f"Expediente de {name()}"
    document.sections[0].footer.paragraphs[0].text = f"Revisado por {name()}"
    table = document.add_table(2, 3)
    cells = ["Nombre", "DNI", "Unidades", name(), "4471902", "12"]
    for number, text in enumerate(cells):
        table.cell(*divmod(number, 3)).text = text
    own = document.core_properties
    own.author, own.last_modified_by, own.title = name(), name(), f"Demanda de {name()}"
    document.add_picture(io.BytesIO(PNG))
    link = document.part.relate_to("mailto:zqx@correo.es", f"{RELATIONSHIPS}/hyperlink", True)
    change = f'w:id="9" w:author="{name()}" w:date="2024-05-06T10:00:00Z"'
    for xml in [
        f"<w:del {W} {change}><w:r><w:delText>Lo vio {name()}.</w:delText></w:r></w:del>",
        f"<w:ins {W} {change}><w:r><w:t>Lo dijo {name()}.</w:t></w:r></w:ins>",
        f'<w:hyperlink {W} xmlns:r="{RELATIONSHIPS}" r:id="{link}" w:tooltip="Escribir a {name()}">'
        "<w:r><w:t>Contacto</w:t></w:r></w:hyperlink>",
        f'<w:r {W}><w:instrText> HYPERLINK "mailto:zqx@correo.es" </w:instrText></w:r>',
        f'<w:bookmarkStart {W} w:id="1" w:name="{name().replace(" ", "_")}"/>',
        f'<w:r {W} xmlns:v="urn:schemas-microsoft-com:vml"><w:pict><v:shape alt="Foto de {name()}">'
        f"<v:textbox><w:txbxContent><w:p><w:r><w:t>Nota de {name()}</w:t></w:r></w:p>"
        "</w:txbxContent></v:textbox></v:shape></w:pict></w:r>",
    ]:
        document.add_paragraph()._p.append(parse_xml(xml))
    note = f'<w:footnote w:id="2"><w:p><w:r><w:t>Según {name()}.</w:t></w:r></w:p></w:footnote>'
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml"
    notes = f"<w:footnotes {W}>{note}</w:footnotes>"
    _add_part(document, "/word/footnotes.xml", "footnotes", kind, notes)
    data = f'<datos firma="{name()}"><cliente>{name()}</cliente></datos>'
    _add_part(document, "/customXml/item7.xml", "customXml", "application/xml", data)
    _add_part(document, "/word/embeddings/hoja.bin", "oleObject", "application/x-ole", name())
    document.save(path)


def unpacked(path):
    with zipfile.ZipFile(path) as package:
        return b"".join(name.encode() + package.read(name) for name in package.namelist())
