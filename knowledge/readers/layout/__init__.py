"""How any format's marks, numbers, equations, tables and headings are written as plain text."""
