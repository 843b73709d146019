"""Workbooks. Each format has a module that fills in `sheet.Sheet`, and `reader` sends those.

How a number or a date is written is in `documents/numbers_and_dates.py`, since charts share it.
"""
