"""What a column's heading, or a key, says of the values under it."""

import re
from functools import lru_cache

from ..text.folded import folded
from ..text.readable import Content, views_of

_WORDS = {
    "PER": "name names nombre nombres nome nomes apellido apellidos apelido apelidos sobrenome "
    "surname firstname lastname fullname username author autor creator modified initials manager "
    "firmante",
    "ID": "dni nif nie cif cpf cnpj rg curp rfc rut ruc cuit cuil nit cedula pasaporte passaporte "
    "passport ssn nss nhc matricula expediente userid",
    "ACCOUNT": "iban clabe cbu cuenta conta account tarjeta cartao card",
    "PHONE": "telefono telefone tel tlf phone telephone celular movil telemovel mobile fax "
    "whatsapp",
    "EMAIL": "email mail correo electronico",
    "ADDRESS": "direccion domicilio endereco morada address street calle rua cep cp zip zipcode "
    "postal postcode",
    "LOC": "ciudad cidade city localidad municipio lat lon lng latitud latitude longitude",
    "DATE": "nacimiento nascimento birth birthday birthdate dob",
    "AGE": "edad idade age",
}
_LABEL_OF = {word: label for label, words in _WORDS.items() for word in words.split()}
# Words that leave a heading's meaning as it is. "nombre_producto" has another.
_NEUTRAL = re.compile(
    r"\d+|n[or]?o?|nº|num|numero|number|de|del|d[ao]|[ye]|of|by|codigo|code|fecha|data|date|first"
    r"|last|middle|given|family|full|maiden|completo|primer|segundo|[pm]aterno|home|credit|cliente?"
    r"|customer|pa[ct]iente?|titular|usuario|user|empleado|employee|conta[c]?to?|mae|pai|[pm]adre"
)
_OF_RUNNING_TEXT = re.compile(r"texto?|body|content|mensa[jg]em?|message|value|")
_LONGEST = 60


@lru_cache(maxsize=10_000)
def read_heading(field: str) -> tuple[str, str | None]:
    """Return the words to put before a value as its context, and its label if that is certain."""
    words = " ".join(next(iter(views_of(field, "", Content.IDENTIFIER))).text.split()).rstrip(": ")
    if len(words) > _LONGEST or _OF_RUNNING_TEXT.fullmatch(words.lower()):
        return "", None
    labels = {_LABEL_OF.get(word) for word in folded([words])[0] if not _NEUTRAL.fullmatch(word)}
    return f"{words}: ", labels.pop() if len(labels) == 1 else None
