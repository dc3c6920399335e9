"""The lab's hidden checks. docs/adding-a-lab.md describes this folder."""
