CREATE TABLE "long_lived" (
	"negotiation_id" text COLLATE "C" PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "budget_days" (
	"day" text COLLATE "C" NOT NULL,
	"currency" text COLLATE "C" NOT NULL,
	"used" bigint NOT NULL,
	"unlisted" bigint NOT NULL,
	"full_at_cap" bigint,
	"unlisted_full_at_cap" bigint,
	CONSTRAINT "budget_days_day_currency_pk" PRIMARY KEY("day","currency")
);
--> statement-breakpoint
CREATE TABLE "budget_shares" (
	"day" text COLLATE "C" NOT NULL,
	"currency" text COLLATE "C" NOT NULL,
	"agent" text COLLATE "C" NOT NULL,
	"is_listed" bigint NOT NULL,
	"unpaid" bigint NOT NULL,
	"full_at_cap" bigint,
	CONSTRAINT "budget_shares_day_currency_agent_is_listed_pk" PRIMARY KEY("day","currency","agent","is_listed")
);
--> statement-breakpoint
CREATE TABLE "budget_credits" (
	"day" text COLLATE "C" NOT NULL,
	"currency" text COLLATE "C" NOT NULL,
	"agent" text COLLATE "C" NOT NULL,
	"is_listed" bigint NOT NULL,
	"slot" bigint NOT NULL,
	"cap" bigint NOT NULL,
	"credit" bigint NOT NULL,
	CONSTRAINT "budget_credits_day_currency_agent_is_listed_slot_pk" PRIMARY KEY("day","currency","agent","is_listed","slot")
);
--> statement-breakpoint
CREATE TABLE "rate_limits" (
	"key" text COLLATE "C" PRIMARY KEY NOT NULL,
	"state" text COLLATE "C" NOT NULL,
	"keep_until" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "model_results" (
	"key" text COLLATE "C" PRIMARY KEY NOT NULL,
	"result" text COLLATE "C",
	"keep_until" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "model_allowances" (
	"key" text COLLATE "C" PRIMARY KEY NOT NULL,
	"used" bigint NOT NULL,
	"keep_until" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "policies" (
	"version" bigint PRIMARY KEY NOT NULL,
	"policy" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "changes" (
	"subject" text COLLATE "C" PRIMARY KEY NOT NULL,
	"id" text COLLATE "C" NOT NULL,
	"status" text COLLATE "C" NOT NULL,
	"fingerprint" text COLLATE "C" NOT NULL,
	"change" text COLLATE "C" NOT NULL,
	"settings" text COLLATE "C"
);
--> statement-breakpoint
CREATE TABLE "family_updates" (
	"family" text COLLATE "C" PRIMARY KEY NOT NULL,
	"read_at" bigint NOT NULL,
	"skus" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "product_baselines" (
	"sku" text COLLATE "C" PRIMARY KEY NOT NULL,
	"body" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "indexed_products" (
	"sku" text COLLATE "C" PRIMARY KEY NOT NULL,
	"id" bigint NOT NULL,
	"words" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "product_terms" ("rowid" bigint PRIMARY KEY, "sku" text COLLATE "C" NOT NULL, "terms" tsvector NOT NULL);
--> statement-breakpoint
CREATE INDEX "product_terms_terms" ON "product_terms" USING gin ("terms");
--> statement-breakpoint
CREATE TABLE "stock_sales" (
	"sku" text COLLATE "C" PRIMARY KEY NOT NULL,
	"figure" bigint NOT NULL,
	"sold" bigint NOT NULL,
	"counted" bigint NOT NULL,
	"sold_at" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stock_claims" (
	"negotiation_id" text COLLATE "C" NOT NULL,
	"sku" text COLLATE "C" NOT NULL,
	"held" bigint NOT NULL,
	"level" bigint NOT NULL,
	CONSTRAINT "stock_claims_negotiation_id_sku_pk" PRIMARY KEY("negotiation_id","sku")
);
--> statement-breakpoint
CREATE TABLE "orders" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"revision" bigint NOT NULL,
	"state" text COLLATE "C" NOT NULL,
	"keep_until" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sales_days" (
	"day" text COLLATE "C" NOT NULL,
	"currency" text COLLATE "C" NOT NULL,
	"revision" bigint NOT NULL,
	"lines" bigint NOT NULL,
	"costed_lines" bigint NOT NULL,
	"plain_orders" bigint NOT NULL,
	CONSTRAINT "sales_days_day_currency_pk" PRIMARY KEY("day","currency")
);
--> statement-breakpoint
CREATE TABLE "product_sales" (
	"day" text COLLATE "C" NOT NULL,
	"currency" text COLLATE "C" NOT NULL,
	"family" text COLLATE "C" NOT NULL,
	"product_group" text COLLATE "C" NOT NULL,
	"lines" bigint NOT NULL,
	"profit" bigint NOT NULL,
	"offer_lines" bigint NOT NULL,
	"offer_profit" bigint NOT NULL,
	"offer_list_profit" bigint NOT NULL,
	CONSTRAINT "product_sales_day_currency_family_pk" PRIMARY KEY("day","currency","family")
);
--> statement-breakpoint
CREATE TABLE "trials" (
	"day" text COLLATE "C" PRIMARY KEY NOT NULL,
	"currency" text COLLATE "C" NOT NULL,
	"control" bigint NOT NULL,
	"revision" bigint NOT NULL,
	"plan" text COLLATE "C" NOT NULL,
	"results" text COLLATE "C",
	"usual" text COLLATE "C"
);
--> statement-breakpoint
CREATE TABLE "unreported" (
	"negotiation_id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"revision" bigint NOT NULL,
	"listing" text COLLATE "C"
);
--> statement-breakpoint
DROP INDEX "jobs_attempts";
--> statement-breakpoint
ALTER TABLE "negotiations" ADD COLUMN "events" text COLLATE "C" DEFAULT '' NOT NULL;
--> statement-breakpoint
ALTER TABLE "answers" ADD COLUMN "base_key" text COLLATE "C";
--> statement-breakpoint
ALTER TABLE "catalog_state" ADD COLUMN "index_after" text COLLATE "C" DEFAULT '';
--> statement-breakpoint
ALTER TABLE "catalog_state" ADD COLUMN "index_count" bigint DEFAULT 0 NOT NULL;
--> statement-breakpoint
ALTER TABLE "catalog_state" ADD COLUMN "updates" bigint DEFAULT 0 NOT NULL;
--> statement-breakpoint
ALTER TABLE "catalog_state" ADD COLUMN "removed_by_updates" bigint DEFAULT 0 NOT NULL;
--> statement-breakpoint
ALTER TABLE "products" ADD COLUMN "family" text COLLATE "C";
--> statement-breakpoint
ALTER TABLE "products" ADD COLUMN "held" text COLLATE "C";
--> statement-breakpoint
ALTER TABLE "products" ADD COLUMN "kept" text COLLATE "C";
--> statement-breakpoint
CREATE INDEX "budget_shares_unlisted" ON "budget_shares" USING btree ("day","currency","unpaid") WHERE is_listed = 0;
--> statement-breakpoint
CREATE INDEX "budget_shares_full" ON "budget_shares" USING btree ("day","currency","full_at_cap") WHERE full_at_cap is not null;
--> statement-breakpoint
CREATE INDEX "model_results_keep_until" ON "model_results" USING btree ("keep_until");
--> statement-breakpoint
CREATE INDEX "model_allowances_keep_until" ON "model_allowances" USING btree ("keep_until");
--> statement-breakpoint
CREATE INDEX "stock_claims_held" ON "stock_claims" USING btree ("sku") WHERE held > 0;
--> statement-breakpoint
CREATE INDEX "orders_keep_until" ON "orders" USING btree ("keep_until");
--> statement-breakpoint
CREATE INDEX "jobs_failing" ON "jobs" USING btree ("id") WHERE last_error is not null;
--> statement-breakpoint
CREATE INDEX "products_family" ON "products" USING btree ("family") WHERE family is not null;
--> statement-breakpoint
CREATE INDEX "products_held" ON "products" USING btree ("sku") WHERE held is not null;
--> statement-breakpoint
INSERT INTO settings SELECT 'reports_rebuild', '{"last":"' || id || '","keptDay":"9999-12-31"}' FROM negotiations ORDER BY id DESC LIMIT 1;
--> statement-breakpoint
INSERT INTO settings SELECT 'reports_pruned_up_to', '"' || max(day) || '"' FROM daily_totals HAVING sum(offers) > (SELECT count(*) FROM negotiations);
