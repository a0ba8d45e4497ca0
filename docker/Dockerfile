FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/vowelstream uv sync --locked --no-dev --no-editable --compile-bytecode

FROM python:3.12-slim
RUN useradd --uid 1000 --create-home vowelstream && install -d -o vowelstream /runs
COPY --from=build /opt/vowelstream /opt/vowelstream
ENV PATH=/opt/vowelstream/bin:$PATH NUMBA_CACHE_DIR=/home/vowelstream/numba
USER 1000
WORKDIR /runs
# Compile the learners now, not at every start.
RUN vowelstream run inuktitut --infants 1 --tokens 100 --out /tmp/first && rm -r /tmp/first
ENTRYPOINT ["vowelstream"]
CMD ["--help"]
