const TRANSACTION_FIELDS = `id: ID! amount: Money! state: TransactionState! externalReference: String nonce: String
  interactionUrl: String originalTransaction: PaymentTransaction
  paymentInitiationRequest: PaymentInitiationRequest paymentConsentRequest: PaymentConsentRequest`;

const PAGING = "first: UInt last: UInt after: Cursor";

const connection = (type: string): string =>
  `type ${type}Connection { edges: [${type}Edge!] pageInfo: PageInfo! } type ${type}Edge { cursor: Cursor! node: ${type}! }`;

const EVENT_FIELDS = "description: String! occurred: Date!";

/** The part of Stitch's schema that a shop needs, with its names, types and nullability. */
export const SCHEMA = `
scalar Money scalar Date scalar Decimal scalar CurrencyCode scalar Cursor scalar UInt scalar URL scalar Json

interface Node { id: ID! }
type PageInfo { hasNextPage: Boolean! endCursor: Cursor }
input MoneyInput { quantity: Decimal! currency: CurrencyCode! }
input StringFilterInput { eq: String }
input DateFilterInput { gte: Date lt: Date }
input PayerInformationInput { payerId: String email: String fullName: String mobileNumber: String }

type Query { node(id: ID!): Node client: Client! }
type Client implements Node {
  id: ID! clientId: String!
  paymentInitiationRequests(first: UInt after: Cursor filter: PaymentInitiationRequestFilterInput): PaymentInitiationRequestConnection!
  refunds(first: UInt after: Cursor filter: RefundFilterInput): RefundConnection!
  transactions(filter: PaymentTransactionsFilterInput!): PaymentTransactionConnection!
  settlements(${PAGING}): SettlementConnection!
}
type Mutation {
  clientPaymentInitiationRequestCreate(input: ClientPaymentInitiationRequestCreateInput!): ClientPaymentInitiationRequestCreatePayload
  clientPaymentInitiationRequestCancel(input: PaymentInitiationRequestCancelInput!): ClientPaymentInitiationRequestCancelPayload
  clientRefundInitiate(input: ClientRefundInitiateInput!): RefundInitiatePayload!
  refundTransactionInitiate(input: RefundTransactionInitiateInput!): PaymentTransaction!
  initiateTransaction(input: TransactionInitiateInput!): PaymentTransaction!
  paymentConsentRequestCreate(input: CreatePaymentConsentRequestInput!): PaymentConsentRequest!
  paymentConsentRequestCancel(consentRequestId: ID! reason: String!): PaymentConsentRequest!
  paymentConsentRequestRevoke(consentRequestId: ID! reason: String!): PaymentConsentRequest!
}

input ClientPaymentInitiationRequestCreateInput {
  amount: MoneyInput! payerReference: String! beneficiaryReference: String! externalReference: String expireAt: Date
  paymentMethods: PaymentMethodsInput beneficiary: BeneficiaryInput merchantId: String
  payerInformation: PayerInformationInput metadata: Json
}
input PaymentMethodsInput { card: CardPaymentMethodInput eft: EftPaymentMethodInput }
input CardPaymentMethodInput { enabled: Boolean }
input EftPaymentMethodInput { enabled: Boolean }
input BeneficiaryInput { bankAccount: BankBeneficiaryInput }
input BankBeneficiaryInput { name: String! bankId: BankBeneficiaryBankId! accountNumber: String! }
enum BankBeneficiaryBankId { absa african_bank capitec discovery_bank fnb investec nedbank standard_bank tymebank }
input PaymentInitiationRequestCancelInput { requestId: ID! reason: String! }
input PaymentInitiationRequestFilterInput { externalReference: StringFilterInput created: DateFilterInput }
type ClientPaymentInitiationRequestCreatePayload { paymentInitiationRequest: PaymentInitiationRequest! }
type ClientPaymentInitiationRequestCancelPayload { id: ID! }
${connection("PaymentInitiationRequest")}
type PaymentInitiationRequest implements Node {
  id: ID! url: URL! created: Date! expireAt: Date amount: Money! externalReference: String
  payerReference: String! beneficiaryReference: String! state: PaymentInitiationRequestState!
  paymentConfirmation: PaymentConfirmation refunds: [Refund!]! events: [PaymentInitiationRequestEvent!]!
}
union PaymentInitiationRequestState = PaymentInitiationRequestPending | PaymentInitiationRequestCompleted
  | PaymentInitiationRequestCancelled | PaymentInitiationRequestExpired | PaymentInitiationRequestManuallyCompleted
type PaymentInitiationRequestPending { paymentInitiationRequest: PaymentInitiationRequest }
type PaymentInitiationRequestCompleted { date: Date! amount: Money! payer: PaymentInitiationPayer! }
type PaymentInitiationRequestCancelled { date: Date! reason: String! }
type PaymentInitiationRequestExpired { date: Date! }
type PaymentInitiationRequestManuallyCompleted { date: Date! }
union PaymentInitiationPayer = PaymentInitiationBankAccountPayer | PaymentInitiationCardPayer
type PaymentInitiationBankAccountPayer { accountNumber: String! }
type PaymentInitiationCardPayer { network: CardNetwork! last4: String! }
union PaymentConfirmation = PaymentPending | PaymentReceived | PaymentUnsettled
type PaymentPending { date: Date! }
type PaymentReceived { received: Date! }
type PaymentUnsettled { description: String! }
interface PaymentInitiationRequestEvent { ${EVENT_FIELDS} }
type PaymentDeclinedByBank implements PaymentInitiationRequestEvent { ${EVENT_FIELDS} }
type PaymentFailed implements PaymentInitiationRequestEvent { ${EVENT_FIELDS} }
type BankError implements PaymentInitiationRequestEvent { ${EVENT_FIELDS} }

enum RefundReason { duplicate fraudulent requested_by_user cancelled_payment }
enum RefundErrorReason { bank_error invalid_account insufficient_funds }
input ClientRefundInitiateInput {
  paymentRequestId: ID! amount: MoneyInput! reason: RefundReason! nonce: String! beneficiaryReference: String!
}
input RefundTransactionInitiateInput { originalPaymentId: ID! refundInput: RefundInput! }
input RefundInput { amount: MoneyInput! reason: RefundReason! nonce: String! externalReference: String }
input RefundFilterInput { created: DateFilterInput }
type RefundInitiatePayload { refund: Refund! }
${connection("Refund")}
type Refund implements Node {
  id: ID! nonce: String! amount: Money! created: Date! status: RefundStatus!
  paymentInitiationRequest: PaymentInitiationRequest
}
union RefundStatus = RefundPending | RefundSubmitted | RefundPaused | RefundCompleted | RefundError
type RefundPending { date: Date! }
type RefundSubmitted { date: Date! }
type RefundPaused { date: Date! }
type RefundCompleted { date: Date! }
type RefundError { date: Date! reason: RefundErrorReason! }

type Settlement implements Node {
  id: ID! status: SettlementStatus! amount: Money! reference: String!
  paymentInitiationRequests(${PAGING}): PaymentInitiationRequestConnection!
  paymentInitiations(${PAGING}): PaymentInitiationConnection!
  directDeposits(${PAGING}): DirectDepositConnection!
}
union SettlementStatus = SettlementCompleted | SettlementFailed
type SettlementCompleted { date: Date! }
type SettlementFailed { date: Date! settlementFailedReason: String! }
type PaymentInitiation implements Node { id: ID! date: Date! amount: Money! }
type DirectDeposit implements Node { id: ID! receivedAt: Date! amount: Money! }
${["Settlement", "PaymentInitiation", "DirectDeposit"].map(connection).join(" ")}

enum CardNetwork { Visa Mastercard }
type Card { network: CardNetwork! last4: String! expiryMonth: UInt! expiryYear: UInt! }
input TransactionInitiateInput {
  amount: MoneyInput! nonce: String! externalReference: String token: ID
  payerInformation: PayerInformationInput paymentMethods: PaymentMethodsTransactionInput
}
input PaymentMethodsTransactionInput { card: CardInput }
input CardInput { recurringPayment: CardRecurringPaymentInput }
input CardRecurringPaymentInput { agreement: AgreementInput! source: TransactionSource }
input AgreementInput { scenario: PaymentScenario variability: AmountVariability! reference: String! expireAt: Date }
enum PaymentScenario { Unscheduled StandingOrder Subscription Installment PartialShipment DelayedCharge NoShow Resubmission }
enum AmountVariability { Fixed Variable }
enum TransactionSource { payer merchant }
input PaymentTransactionsFilterInput { externalReference: PaymentTransactionsExternalReferenceFilterInput }
input PaymentTransactionsExternalReferenceFilterInput { eq: String in: [String] }
type PaymentTransactionConnection { edges: [PaymentTransactionEdge!] }
type PaymentTransactionEdge { node: PaymentTransaction! }
interface PaymentTransaction { ${TRANSACTION_FIELDS} }
type CardTransaction implements PaymentTransaction & Node {
  ${TRANSACTION_FIELDS} card: Card! refunds: [CardRefundTransaction!]
}
type CardRefundTransaction implements PaymentTransaction & Node { ${TRANSACTION_FIELDS} }
enum TransactionStateReason {
  insufficientFunds restrictedCard invalidCardError invalidConsentRequest invalidInputError authorizationFailed
  downstreamProviderError waitingFor3dSecure
}
type RetryAdvice { retryable: Boolean! retryAfter: Date }
union TransactionState = TransactionPending | TransactionSuccess | TransactionFailure | TransactionCancelled
type TransactionPending { date: Date! reason: TransactionStateReason }
type TransactionSuccess { date: Date! }
type TransactionFailure { date: Date! reason: TransactionStateReason! retryAdvice: RetryAdvice }
type TransactionCancelled { date: Date! }

input CreatePaymentConsentRequestInput {
  nonce: String! externalReference: String metadata: Json
  payerInformation: PayerInformationInput paymentMethods: PaymentConsentMethodsInput!
}
input PaymentConsentMethodsInput { card: CardPaymentConsentMethodInput }
input CardPaymentConsentMethodInput {
  enabled: Boolean! initialCharge: CardPaymentConsentRequestInitialChargeInput recurringPayment: CardRecurringPaymentInput
}
input CardPaymentConsentRequestInitialChargeInput { amount: MoneyInput! nonce: String! externalReference: String }
type PaymentConsentRequest implements Node {
  id: ID! url: String! externalReference: String status: PaymentConsentStatus!
  paymentMethodOptions: [PaymentConsentMethodOptions]! consentDetails: PaymentConsentDetails
}
union PaymentConsentMethodOptions = CardPaymentConsentMethodOptions
type CardPaymentConsentMethodOptions { enabled: Boolean! initialCharge: CardPaymentConsentRequestInitialCharge }
type CardPaymentConsentRequestInitialCharge { amount: Money! }
union PaymentConsentDetails = CardPaymentConsentDetails
type CardPaymentConsentDetails { card: Card authorizationTransaction: CardTransaction }
union PaymentConsentStatus = PaymentConsentPending | PaymentConsentProcessing | PaymentConsentGranted
  | PaymentConsentFailed | PaymentConsentCancelled | PaymentConsentExpired | PaymentConsentRevoked | PaymentConsentPaused
type PaymentConsentPending { date: Date! }
type PaymentConsentProcessing { date: Date! }
type PaymentConsentGranted { date: Date! }
type PaymentConsentFailed { date: Date! }
type PaymentConsentCancelled { date: Date! }
type PaymentConsentExpired { date: Date! }
type PaymentConsentRevoked { date: Date! }
type PaymentConsentPaused { date: Date! }
`;
