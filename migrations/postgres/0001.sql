CREATE TABLE "negotiations" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"revision" bigint NOT NULL,
	"state" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "events" (
	"negotiation_id" text COLLATE "C" NOT NULL,
	"revision" bigint NOT NULL,
	"event" text COLLATE "C" NOT NULL,
	CONSTRAINT "events_negotiation_id_revision_pk" PRIMARY KEY("negotiation_id","revision")
);
--> statement-breakpoint
CREATE TABLE "answers" (
	"key" text COLLATE "C" PRIMARY KEY NOT NULL,
	"fingerprint" text COLLATE "C" NOT NULL,
	"status" bigint NOT NULL,
	"body" text COLLATE "C" NOT NULL,
	"keep_until" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "nonces" (
	"key" text COLLATE "C" PRIMARY KEY NOT NULL,
	"message" text COLLATE "C" NOT NULL,
	"keep_until" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "codes" (
	"code" text COLLATE "C" PRIMARY KEY NOT NULL,
	"negotiation_id" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "holds" (
	"order_id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"negotiation_id" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "budgets" (
	"day" text COLLATE "C" PRIMARY KEY NOT NULL,
	"spent" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "settings" (
	"name" text COLLATE "C" PRIMARY KEY NOT NULL,
	"value" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "blocks" (
	"agent" text COLLATE "C" PRIMARY KEY NOT NULL,
	"since" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "reputations" (
	"agent" text COLLATE "C" PRIMARY KEY NOT NULL,
	"score" bigint NOT NULL,
	"deals" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "jobs" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"kind" text COLLATE "C" NOT NULL,
	"lane" bigint NOT NULL,
	"payload" text COLLATE "C" NOT NULL,
	"run_at" bigint NOT NULL,
	"revision" bigint NOT NULL,
	"attempts" bigint NOT NULL,
	"last_error" text COLLATE "C"
);
--> statement-breakpoint
CREATE TABLE "catalog_state" (
	"id" bigint PRIMARY KEY NOT NULL,
	"active" bigint NOT NULL,
	"currency" text COLLATE "C",
	"stale_at" bigint,
	"summary" text COLLATE "C",
	"failure" text COLLATE "C",
	"pending" bigint NOT NULL,
	"pending_source" text COLLATE "C" NOT NULL,
	"pending_currency" text COLLATE "C" NOT NULL,
	"revision" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "catalog_batches" (
	"batch" bigint PRIMARY KEY NOT NULL,
	"skus" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "products" (
	"sku" text COLLATE "C" NOT NULL,
	"since" bigint NOT NULL,
	"until" bigint,
	"gtin" text COLLATE "C",
	"mpn" text COLLATE "C",
	"words" text COLLATE "C" NOT NULL,
	"body" text COLLATE "C" NOT NULL,
	CONSTRAINT "products_sku_since_pk" PRIMARY KEY("sku","since")
);
--> statement-breakpoint
CREATE TABLE "daily_totals" (
	"currency" text COLLATE "C" NOT NULL,
	"day" text COLLATE "C" NOT NULL,
	"shard" bigint NOT NULL,
	"offers" bigint NOT NULL,
	"accepts" bigint NOT NULL,
	"redemptions" bigint NOT NULL,
	"revenue" bigint NOT NULL,
	"discount" bigint NOT NULL,
	"margin" bigint NOT NULL,
	"margin_base" bigint NOT NULL,
	CONSTRAINT "daily_totals_currency_day_shard_pk" PRIMARY KEY("currency","day","shard")
);
--> statement-breakpoint
CREATE TABLE "rankings" (
	"board" text COLLATE "C" NOT NULL,
	"name" text COLLATE "C" NOT NULL,
	"title" text COLLATE "C" NOT NULL,
	"score" bigint NOT NULL,
	"deals" bigint NOT NULL,
	"units" bigint NOT NULL,
	"discount" bigint NOT NULL,
	"bids" bigint NOT NULL,
	"asks" bigint NOT NULL,
	CONSTRAINT "rankings_board_name_pk" PRIMARY KEY("board","name")
);
--> statement-breakpoint
CREATE TABLE "search_terms" (
	"term" text COLLATE "C" NOT NULL,
	"stage" text COLLATE "C" NOT NULL,
	"negotiation_id" text COLLATE "C" NOT NULL,
	CONSTRAINT "search_terms_term_stage_negotiation_id_pk" PRIMARY KEY("term","stage","negotiation_id")
);
--> statement-breakpoint
CREATE TABLE "waiting_reviews" (
	"key" text COLLATE "C" PRIMARY KEY NOT NULL,
	"negotiation_id" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE INDEX "answers_keep_until" ON "answers" USING btree ("keep_until");
--> statement-breakpoint
CREATE INDEX "nonces_keep_until" ON "nonces" USING btree ("keep_until");
--> statement-breakpoint
CREATE INDEX "codes_negotiation" ON "codes" USING btree ("negotiation_id");
--> statement-breakpoint
CREATE INDEX "holds_negotiation" ON "holds" USING btree ("negotiation_id");
--> statement-breakpoint
CREATE INDEX "jobs_due" ON "jobs" USING btree ("lane","run_at");
--> statement-breakpoint
CREATE INDEX "jobs_attempts" ON "jobs" USING btree ("attempts");
--> statement-breakpoint
CREATE INDEX "products_gtin" ON "products" USING btree ("gtin") WHERE gtin is not null;
--> statement-breakpoint
CREATE INDEX "products_mpn" ON "products" USING btree ("mpn") WHERE mpn is not null;
--> statement-breakpoint
CREATE INDEX "rankings_score" ON "rankings" USING btree ("board","score","name");
