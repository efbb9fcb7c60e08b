FROM python:3.11-slim
# psql is for `courserec dbshell`.
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client && rm -r /var/lib/apt/lists
COPY requirements.txt /tmp/
RUN pip install --no-cache-dir -r /tmp/requirements.txt
COPY . /tmp/source
RUN pip install --no-cache-dir --no-deps /tmp/source && rm -r /tmp/source \
    && useradd --system --create-home --home-dir /var/lib/courserec courserec
USER courserec
WORKDIR /var/lib/courserec
ENV COURSEREC_HOME=/var/lib/courserec
EXPOSE 8000
CMD ["gunicorn", "-c", "python:courserec_site.gunicorn", "--bind", "0.0.0.0:8000"]
