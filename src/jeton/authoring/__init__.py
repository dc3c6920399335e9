"""What an instructor does to a lab before students get it: write, check, translate, release."""
