"""The page "My week": the set as a weekly timetable. None of it shows unless the advised term has sections.

`timetable` lays the week out, `choices` changes it, `clashes` and `seats` say what stands in a course's way, and
`calendar_file` exports it.
"""
