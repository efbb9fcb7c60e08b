"""A small synthetic records folder, and the same tables saved in other ways."""

import csv
import io
import zipfile

import xlsxwriter

from recommendations.records.files.reading import Known, read
from recommendations.records.files.sources import Source

SCALE = 'name = "Synthetic University"\n[grades]\nbest = 10\nworst = 0\npass = 5\n'
CLEAN = {
    "institution.toml": SCALE + "[rules]\nmax_attempts = 3\n",
    "records.csv": "student_id,term,course_id,grade,status\n007,2024.1,MAT1,7.5,passed\n007,2024.2,MAT2,,in_progress\n"
    "S2,2024.1,MAT1,2.0,failed\nS2,2024.2,MAT1,,in_progress\nS3,2024.1,NA,,transfer\n",
    "terms.csv": "term,starts_on,regular\n2023.2,2023-08-01,yes\n2024.1,2024-02-15,yes\n2024.2,2024-08-01,yes\n",
    "courses.csv": "course_id,title,credits,prerequisites\nMAT1,Einführung in die Größenlehre für Anfänger,7.5,\n"
    'MAT2,"Sums, and ""more""",6,MAT1 OR 60 credits\nNA,Übungen zur höheren Numerik,3,\n',
    "offerings.csv": "term,course_id\n2024.2,MAT1\n2024.2,MAT2\n",
    "curriculum.csv": "programme,course_id,group,semester\nCS,MAT1,core,1\nCS,MAT2,core,2\nCS,NA,electives,\n",
    "requirements.csv": "programme,group,credits\nCS,core,all\nCS,electives,3\n",
    "programmes.csv": "student_id,programme,from_term,until_term\nS2,CS,2024.1,\n",
    "students.csv": "student_id,programme,start_term,outcome,name,moodle_user_id,username,audit_gender\n"
    "007,CS,2024.1,,Ada,11,ada,f\nS2,CS,2023.2,on_leave,Ben,12,ben,\nS3,CS,2024.1,,Cem,,,m\n",
    "advisors.csv": "moodle_user_id,name,programme,student_id\n90,Dana,CS,\n91,Eli,,S2\n",
}
# With every table and column of the format.
EVERYTHING = CLEAN | {
    "institution.toml": SCALE + "transfers_meet_minimum = false\n[rules]\nbarred_after_last_attempt = true\n"
    '[average]\nattempts = "latest"\nweighted = false\nprobation_below = 5\n',
    "records.csv": "student_id,term,course_id,grade,status,attempt,credits,sections\n007,2024.1,MAT1,7.5,,,,01 L1\n"
    "S2,2024.1,MAT1,7,,2,,\nS2,2024.1,MAT1,3,,1,,\nS2,2024.2,MAT1,,in_progress,,,\nS3,,NA,,transfer,,2.5,\n",
    "courses.csv": "course_id,credits,repeat_credits,spans_terms,max_attempts,level,tags,preclusions\n"
    "MAT1,7.5,,2,2,100,core; maths,NA\nMAT2,1-4,8,,,,,\nNA,3,unlimited,,,,,\n",
    "sections.csv": "term,course_id,section,kind,seats,days,starts,ends,starts_on,ends_on,room\n"
    "2024.2,MAT1,01,lecture,30,MWF,9:00 AM,1:15 PM,,,Hall 1\n"
    "2024.2,MAT1,L1,lab,12,Do,14.00,16.00,2024-08-01,2024-09-30,\n",
    "running_totals.csv": "student_id,term,course_id,as_of,grade,hidden,missed,last_access\n"
    "S2,2024.2,MAT1,2024-09-01,4.5,,1,2024-08-30\nS2,2024.2,MAT1,2024-10-01,,yes,2,\n",
    "rules.csv": "programme,requirement,rule,note\nCS,Total,12 credits in all,\nCS,Colloquium,approval,Ask us.\n",
    "degrees.csv": "programme,title,kind,open_to\nCS,Computer Science,,\nMATH,Mathematics,minor,CS\n",
    "waivers.csv": "student_id,course_id,kind\nS3,MAT1,met\n",
    "approvals.csv": "student_id,programme,requirement,reason\nS2,CS,Colloquium,Held in May\n",
}


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def write(folder, files=CLEAN):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(_bytes(content))
    return folder


def sources(files):
    return [Source(name, _bytes(content)) for name, content in files.items()]


def problems(files):
    """What reading the files with the usual scale objects to."""
    return [str(problem) for problem in read(sources({"institution.toml": SCALE} | files), Known()).findings.problems]


def load(files=CLEAN, dry_run=False, **options):
    from recommendations.records.importing import service
    from recommendations.records.importing.options import Options

    return (service.preview if dry_run else service.import_files)(sources(files), Options(**options))


def rows(text):
    return list(csv.reader(io.StringIO(text)))


def as_csv(table, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(table)
    return text.getvalue()


def as_zip(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def as_xlsx(sheets):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"default_date_format": "dd.mm.yy"}) as book:
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(table):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def as_ods(sheets):
    import pandas as pd

    with pd.ExcelWriter(content := io.BytesIO(), engine="odf") as book:
        for name, table in sheets.items():
            pd.DataFrame([dict(enumerate(row)) for row in table], dtype=object).to_excel(
                book, sheet_name=name, header=False, index=False
            )
    return content.getvalue()
