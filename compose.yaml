# A whole feed on one machine, to try things against: `docker compose up --build`.
# The page is at http://127.0.0.1:8080, and its token is "try-it" unless KOVA_FEED_HTTP_TOKEN is set.
# shop.orders is copied to postgres://feed@127.0.0.1/warehouse, whose password is "try-it" unless PGPASSWORD is set.
name: kova-feed

x-feed: &feed
  KOVA_FEED_ENABLED: "true"
  KOVA_FEED_ADDRESS: http://iggy:3000
  KOVA_FEED_USERNAME: iggy
  KOVA_FEED_PASSWORD: ${KOVA_FEED_PASSWORD:-iggy}

services:
  mongo:
    image: mongo:8.0
    command: [mongod, --replSet, rs0, --bind_ip_all]
    environment:
      # The image sets this to 0 for a faster allocator, with which MongoDB 8 may refuse to start on Linux 6.19 and later.
      GLIBC_TUNABLES: glibc.pthread.rseq=1
    ports: ["127.0.0.1:27017:27017"]
    volumes: ["mongo:/data/db"]
    healthcheck:
      # It also initiates the set, once.
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - db.hello().setName || rs.initiate({_id:"rs0",members:[{_id:0,host:"127.0.0.1:27017"}]})
      interval: 3s

  iggy:
    image: apache/iggy:0.9.0
    # Docker's default profile forbids io_uring.
    security_opt: ["seccomp=unconfined"]
    cap_add: [SYS_NICE]
    ulimits:
      memlock: -1
    environment:
      IGGY_ROOT_USERNAME: iggy
      IGGY_ROOT_PASSWORD: ${KOVA_FEED_PASSWORD:-iggy}
      IGGY_HTTP_ADDRESS: 0.0.0.0:3000
      IGGY_TCP_ADDRESS: 0.0.0.0:8090
      IGGY_NODE_ADVERTISED_ADDRESS: localhost
      IGGY_SHARDING_CPU_ALLOCATION: all
    working_dir: /data
    ports: ["127.0.0.1:3000:3000", "127.0.0.1:8090:8090"]
    volumes: ["iggy:/data"]

  relay:
    build: .
    command: [relay]
    restart: unless-stopped
    depends_on: [mongo, iggy]
    environment:
      <<: *feed
      KOVA_FEED_RELAY_URI: mongodb://mongo:27017
      KOVA_FEED_RELAY_IMAGES: enable

  gateway:
    build: .
    command: [serve]
    restart: unless-stopped
    depends_on: [iggy]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *feed
      KOVA_FEED_HTTP_ADDRESS: 0.0.0.0:8080
      KOVA_FEED_HTTP_TOKEN: ${KOVA_FEED_HTTP_TOKEN:-try-it}

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: feed
      POSTGRES_PASSWORD: ${PGPASSWORD:-try-it}
      POSTGRES_DB: warehouse
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql"]

  copy:
    build: .
    command: [copy]
    restart: unless-stopped
    depends_on: [iggy, postgres]
    environment:
      <<: *feed
      PGPASSWORD: ${PGPASSWORD:-try-it}
      KOVA_FEED_COPY: >-
        [{"name": "warehouse", "to": "postgres://feed@postgres/warehouse", "tables": {"shop.orders": {"history": true}}}]

volumes:
  mongo:
  iggy:
  postgres:
