import type { Kind, Row } from "./records.ts";

export const API_VERSION = "2026-12-16.endive";

export function nulls(names: string): Record<string, null> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, null]));
}

const billing_details = {
  address: { ...nulls("city line1 line2 postal_code state"), country: "US" },
  ...nulls("email name phone tax_id"),
};
const cardOptions = { card: { ...nulls("installments mandate_options network"), request_three_d_secure: "automatic" } };

/** The fields that never vary here. They give answers and events their real shape and weight. */
const CONSTANTS: Record<Kind, object> = {
  "checkout.session": {
    ...nulls(`allowed_payment_method_types after_expiration
      allow_promotion_codes billing_address_collection consent consent_collection
      currency_conversion customer_account customer_details integration_identifier invoice locale origin_context
      payment_link payment_method_configuration_details permissions recovered_from saved_payment_method_options
      shipping_address_collection shipping_cost submit_type subscription wallet_options`),
    adaptive_pricing: { enabled: false },
    automatic_tax: { enabled: false, ...nulls("liability provider status") },
    branding_settings: {
      background_color: "#ffffff",
      border_style: "rounded",
      button_color: "#0074d4",
      display_name: "Simulated shop",
      font_family: "default",
      ...nulls("icon logo"),
    },
    collected_information: nulls("business_name individual_name shipping_details"),
    custom_fields: [],
    custom_text: nulls("after_submit shipping_address submit terms_of_service_acceptance"),
    discounts: [],
    invoice_creation: {
      enabled: false,
      invoice_data: {
        ...nulls("account_tax_ids custom_fields description footer issuer rendering_options"),
        metadata: {},
      },
    },
    payment_method_collection: "if_required",
    payment_method_options: { card: { request_three_d_secure: "automatic" } },
    payment_method_types: ["card", "us_bank_account"],
    phone_number_collection: { enabled: false },
    shipping_options: [],
    total_details: { amount_discount: 0, amount_shipping: 0, amount_tax: 0 },
  },
  payment_intent: {
    ...nulls(`allowed_payment_method_types managed_payments payment_record
      application application_fee_amount automatic_payment_methods customer_account
      excluded_payment_method_types on_behalf_of payment_method_configuration_details processing receipt_email review
      shipping source statement_descriptor statement_descriptor_suffix transfer_data transfer_group`),
    amount_details: { tip: {} },
    confirmation_method: "automatic",
    payment_method_options: cardOptions,
    payment_method_types: ["card", "us_bank_account"],
  },
  setup_intent: {
    ...nulls(`allowed_payment_method_types excluded_payment_method_types
      application automatic_payment_methods description flow_directions
      mandate next_action on_behalf_of payment_method_configuration_details single_use_mandate`),
    payment_method_options: { card: { ...nulls("mandate_options network"), request_three_d_secure: "automatic" } },
    payment_method_types: ["card"],
    usage: "off_session",
  },
  charge: {
    ...nulls(`application application_fee application_fee_amount failure_balance_transaction on_behalf_of
      receipt_email receipt_number receipt_url review shipping source source_transfer statement_descriptor
      statement_descriptor_suffix transfer_data transfer_group`),
    billing_details,
    calculated_statement_descriptor: "SIMULATED SHOP",
    fraud_details: {},
  },
  payout: {
    ...nulls(`application_fee application_fee_amount failure_message original_payout payout_method reversed_by
      statement_descriptor`),
    automatic: true,
    description: "STRIPE PAYOUT",
    destination: "ba_simulated",
    metadata: {},
    method: "standard",
    reconciliation_status: "completed",
    source_type: "card",
    type: "bank_account",
  },
  balance_transaction: { ...nulls("description exchange_rate"), balance_type: "payments", status: "pending" },
  refund: {
    ...nulls(`application customer customer_account payment_method receipt_number source_transfer_reversal
      transfer_reversal`),
  },
  dispute: {
    enhanced_eligibility_types: [],
    intended_submission_method: null,
    evidence: {
      enhanced_evidence: {},
      ...nulls(`appeal
      access_activity_log billing_address cancellation_policy cancellation_policy_disclosure
      cancellation_rebuttal customer_communication customer_email_address customer_name customer_purchase_ip
      customer_signature duplicate_charge_documentation duplicate_charge_explanation duplicate_charge_id
      product_description receipt refund_policy refund_policy_disclosure refund_refusal_explanation service_date
      service_documentation shipping_address shipping_carrier shipping_date shipping_documentation
      shipping_tracking_number uncategorized_file uncategorized_text`),
    },
    metadata: {},
    payment_method_details: {
      card: { brand: "visa", case_type: "chargeback", network: "visa", network_reason_code: "10.4" },
      type: "card",
    },
    reason: "fraudulent",
  },
  customer: {
    ...nulls("address currency default_source discount phone shipping test_clock"),
    balance: 0,
    delinquent: false,
    invoice_settings: nulls("custom_fields default_payment_method footer rendering_options"),
    preferred_locales: [],
    tax_exempt: "none",
  },
  payment_method: { allow_redisplay: "unspecified", billing_details, customer_account: null, metadata: {} },
  subscription: {
    ...nulls(`application application_fee_percent billing_cycle_anchor_config billing_thresholds cancel_at canceled_at
      cancellation_details customer_account days_until_due default_payment_method default_source description
      latest_invoice managed_payments next_pending_invoice_item_invoice on_behalf_of pause_collection payment_settings
      pending_invoice_item_interval pending_setup_intent pending_update schedule test_clock transfer_data trial_end
      trial_settings trial_start`),
    automatic_tax: { enabled: false, ...nulls("disabled_reason liability") },
    billing_mode: { flexible: null, type: "classic" },
    billing_schedules: [],
    collection_method: "charge_automatically",
    currency: "usd",
    discounts: [],
    invoice_settings: { ...nulls("account_tax_ids custom_fields description footer"), issuer: { type: "self" } },
  },
  invoice: {
    ...nulls(`account_country account_name account_tax_ids application automatically_finalizes_at custom_fields
      customer_account customer_address customer_email customer_name customer_phone customer_shipping
      customer_tax_exempt default_payment_method default_source description due_date effective_at ending_balance footer
      from_invoice last_finalization_error latest_revision next_payment_attempt number on_behalf_of receipt_number
      rendering shipping_cost shipping_details statement_descriptor subtotal_excluding_tax test_clock
      total_discount_amounts total_excluding_tax total_pretax_credit_amounts total_taxes webhooks_delivered_at`),
    amount_overpaid: 0,
    amount_remaining: 0,
    amount_shipping: 0,
    attempt_count: 1,
    attempted: true,
    automatic_tax: { enabled: false, ...nulls("disabled_reason liability provider status") },
    collection_method: "charge_automatically",
    default_tax_rates: [],
    discounts: [],
    issuer: { type: "self" },
    metadata: {},
    payment_settings: nulls("default_mandate payment_method_options payment_method_types"),
    post_payment_credit_notes_amount: 0,
    pre_payment_credit_notes_amount: 0,
    starting_balance: 0,
  },
  invoice_payment: { is_default: true },
  event: { api_version: API_VERSION, pending_webhooks: 1, request: nulls("id idempotency_key") },
};

/** What a payment method tells beyond the details that its charges repeat. */
const METHOD_CONSTANTS = {
  card: {
    ...nulls("checks display_brand generated_from networks three_d_secure_usage"),
    regulated_status: "unregulated",
  },
  us_bank_account: nulls("financial_connections_account networks status_details"),
  boleto: {},
};

export const OUTCOME_CONSTANTS = {
  ...nulls("advice_code network_advice_code network_decline_code reason seller_message"),
  risk_level: "normal",
};

export const CARD_CHARGE_CONSTANTS = {
  ...nulls(`amount_authorized authorization_code electronic_commerce_indicator installments mandate
    network_transaction_id three_d_secure transaction_link_id`),
  checks: { address_line1_check: null, address_postal_code_check: "pass", cvc_check: "pass" },
  extended_authorization: { status: "disabled" },
  incremental_authorization: { status: "unavailable" },
  multicapture: { status: "unavailable" },
  network: "visa",
  network_token: { used: false },
  regulated_status: "unregulated",
};

export type Shape = Record<string, unknown>;

/** The object as the API shows it. */
export function shapeOf(row: Row, mode: "test" | "live"): Shape {
  const shape: Shape = { ...row, ...CONSTANTS[row.object], unseen: undefined };
  if (row.object !== "refund" && row.object !== "balance_transaction") shape.livemode = mode === "live";
  if (row.object === "payment_method") shape[row.type] = { ...row[row.type], ...METHOD_CONSTANTS[row.type] };
  if (row.object === "event") shape.data = { object: shapeOf(row.unseen.subject, mode) };
  if (row.object === "dispute") shape.balance_transactions = row.balance_transactions.map((one) => shapeOf(one, mode));
  return shape;
}
