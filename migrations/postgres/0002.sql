CREATE TABLE "long_lived" (
	"negotiation_id" text COLLATE "C" PRIMARY KEY NOT NULL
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
CREATE INDEX "stock_claims_held" ON "stock_claims" USING btree ("sku") WHERE held > 0;
