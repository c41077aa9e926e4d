FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/spanreview \
    && /opt/spanreview/bin/pip install --no-cache-dir --constraint /source/requirements.lock /source

FROM python:3.11-slim
# A PDF need not embed its fonts. Without one for its script, its text is drawn blank.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-dejavu-core fonts-liberation fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home spanreview \
    && install -d -m 700 -o spanreview -g spanreview /data /home/spanreview/.cache
COPY --from=build /opt/spanreview /opt/spanreview
ENV PATH=/opt/spanreview/bin:$PATH SPANREVIEW_HOME=/data
USER 10001
WORKDIR /data
EXPOSE 8000
CMD ["spanreview", "service", "web", "--host", "0.0.0.0"]
