"""A student's folder, and its notebook in a real kernel."""

import nbformat
from nbclient import NotebookClient

from jeton.authoring.draft import Source, build_draft


def student_folder(workspace, lab, place):
    return build_draft(workspace, lab, Source(workspace, lab), place).files


def notebook_in(folder):
    return nbformat.read(next(folder.glob("*.ipynb")), 4)


def client(notebook, folder, **options):
    return NotebookClient(notebook, resources={"metadata": {"path": folder}}, **options)


def said(cell):
    """The text of a cell's outputs, errors included."""
    return "\n".join(
        "\n".join(o.traceback) if "traceback" in o else o.get("text") or o.data["text/plain"]
        for o in cell.outputs
    )


def failed(cell):
    return any(output.output_type == "error" for output in cell.outputs)


class MarkingService:
    """Runs cells by id, as a student does."""

    def __init__(self, running):
        self.client = running
        self.cells = {cell.id: cell for cell in running.nb.cells if cell.cell_type == "code"}

    def run(self, name, source=None):
        """Run a cell, with `source` typed in it."""
        cell = nbformat.v4.new_code_cell(source or self.cells[name].source)
        self.client.nb.cells[0] = cell
        return self.client.execute_cell(cell, 0)

    def answer(self, question, source):
        """Type an answer, and run its check."""
        self.run(f"{question}_answer", source)
        return self.run(question)
