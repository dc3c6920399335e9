"""The changes of `jeton audit` that alter no stated behaviour, by question, with the reason."""

EQUIVALENT = {
    "priority": {
        "return bytes(254 - byte for byte in symbol.encode()) + bytes([254])": (
            "No word holds a NUL."
        ),
        "return bytes(255 - byte for byte in symbol.encode()) + bytes([255])": (
            "No word holds a NUL."
        ),
        "return bytes(253 - byte for byte in symbol.encode()) + bytes([255])": (
            "The order is the same."
        ),
    },
    "train_fast": {
        "if change >= 0:": "A pair is only offered once more.",
        "if change > -1:": "A pair is only offered once more.",
    },
    "train_tokenizer": {
        "show_progress=True,": "It only shows a bar.",
    },
}
