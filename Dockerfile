FROM python:3.11-slim
ENV PYTHONUNBUFFERED=1 LOOPWRIGHT_HOME=/data HF_HOME=/data/models
COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
ARG EXTRAS=
RUN pip install --no-cache-dir -c /source/requirements.txt "/source${EXTRAS:+[$EXTRAS]}" \
    && rm -rf /source \
    && useradd --create-home loopwright \
    && install -d -m 700 -o loopwright /data
USER loopwright
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["loopwright"]
CMD ["serve", "--host", "0.0.0.0"]
