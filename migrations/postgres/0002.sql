CREATE TABLE "long_lived" (
	"negotiation_id" text COLLATE "C" PRIMARY KEY NOT NULL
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
ALTER TABLE "products" ADD COLUMN "held" text COLLATE "C";
--> statement-breakpoint
ALTER TABLE "products" ADD COLUMN "proposed" text COLLATE "C";
--> statement-breakpoint
CREATE INDEX "stock_claims_held" ON "stock_claims" USING btree ("sku") WHERE held > 0;
--> statement-breakpoint
CREATE INDEX "products_held" ON "products" USING btree ("sku") WHERE held is not null;
