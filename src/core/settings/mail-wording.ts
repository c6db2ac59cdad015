export const ORDER_BLANKS = ["shop", "amount", "order"] as const;
export const MEMBER_BLANKS = ["shop", "plan", "price", "amount", "date", "card"] as const;

/** The messages about one order. A blank line starts a paragraph. */
const ORDER_MESSAGES = {
  receipt: {
    subject: "Your receipt from {shop}",
    text: "Thank you. We have received your payment of {amount}.",
  },
  accepted: {
    subject: "Your order with {shop} is confirmed",
    text: "Thank you. Your order of {amount} is confirmed. Its page shows what has been paid so far.",
  },
  amended: {
    subject: "Your order with {shop} has changed",
    text: "Your order has changed. We have counted what you paid, and {amount} is still to pay, unless you just have.",
  },
  amendedLower: {
    subject: "Your order with {shop} now costs less",
    text: "Your order has changed, so you have paid {amount} more than it needs. It is on record, and we will review it.",
  },
  transferDetails: {
    subject: "How to pay {shop} by bank transfer",
    text: "Please send {amount} by bank transfer, unless you already have. Quote the reference below, so that we can tell that the money is yours.\n\nIt can take a few working days for us to see it.",
  },
  transferShort: {
    subject: "Part of your payment to {shop} has arrived",
    text: "We have received your transfer, but {amount} is still to pay. Banks sometimes take a charge on the way.\n\nPlease send the rest with the same reference, unless you already have. If you think that this is wrong, please get in touch.",
  },
  transferLapsed: {
    subject: "Your order with {shop} was released",
    text: "We have seen no transfer for your order, which is now cancelled, so please don't send one.\n\nIf you already have, we will write when it arrives, and refund it or restore the order.",
  },
  notPaid: {
    subject: "Your payment to {shop} did not go through",
    text: "We have not received your payment, and {amount} is still to pay. If you have just paid, please don't pay again. Otherwise, if you still want the order, its page shows what you can do.",
  },
  released: {
    subject: "Your order with {shop} was released",
    text: "Your order was not paid, so we have released it. Nothing was charged.\n\nIf your bank shows the sum as reserved, it will lift that by itself.",
  },
  lapsed: {
    subject: "Your order with {shop} was released",
    text: "We have seen no payment for your order, so we have released it.\n\nThe payment page that you opened can't be closed, so please don't pay there now. If a payment still arrives, we will write to you.",
  },
  cancelled: {
    subject: "Your order with {shop} was cancelled",
    text: "Your order was cancelled. Money may have left your account for it. The order's page shows how that stands, and we will help if you are owed anything.",
  },
  paidAfterCancel: {
    subject: "Your payment to {shop} arrived for a cancelled order",
    text: "We have received {amount} for an order that was already cancelled. We will refund it or restore the order. Please don't pay again.",
  },
  underReview: {
    subject: "Your payment to {shop} is under review",
    text: "We have received {amount}, which is not what was due, so we have to review it. Please don't pay again.",
  },
  paidTwice: {
    subject: "You paid {shop} twice",
    text: "You had already paid when we received another {amount}. We will refund that, and write when we have. You don't need to do anything.",
  },
  overpaid: {
    subject: "You paid {shop} more than was due",
    text: "We have received {amount} more than was due. It is on record, and we will review it. Please don't pay again.",
  },
  credited: {
    subject: "Your balance with {shop}",
    text: "We have added {amount} of your payment to your balance with {shop}, in place of a refund. If you would rather have it back, please get in touch.",
  },
  refundStopped: {
    subject: "About your payment to {shop}",
    text: "Your payment of {amount} is not going to be refunded automatically. The link below shows how it stands. If you have not agreed this with us, please get in touch.",
  },
  refund: {
    subject: "Your refund from {shop}",
    text: "We have refunded {amount}. It can take several days to reach you.",
  },
  refundFailed: {
    subject: "Your refund from {shop} did not arrive",
    text: "A refund to you was refused or has come back to us, and you are still owed {amount} of it. Please get in touch, so that we can pay it another way.",
  },
  paymentRequest: {
    subject: "{shop} asks for a payment of {amount}",
    text: "You can pay the {amount} here, unless you just have.",
  },
  payLink: {
    subject: "{shop} needs your help with a payment",
    text: "We could not charge your saved card. You can pay the {amount} yourself, unless you just have.",
  },
  renewal: {
    subject: "Your membership with {shop} needs a payment",
    text: "A payment of {amount} is due for your membership, and we could not take it for you. Please pay it to keep your membership, unless you just have.",
  },
  firstPayment: {
    subject: "Your first payment to {shop}",
    text: "Your membership needs its first payment of {amount}. You can pay it here, unless you just have.",
  },
  membershipPaidLate: {
    subject: "About your membership payment to {shop}",
    text: "We have received {amount} for your membership when it was no longer due. It is on record, and we will review it. Please don't pay again.",
  },
};

/** The messages about the turns of a membership. */
export const MEMBER_MESSAGES = {
  membershipStarted: {
    subject: "Your membership with {shop} has started",
    text: "Welcome. Your membership renews on {date} at {price}, until you cancel.",
  },
  trialEnding: {
    subject: "Your trial with {shop} ends soon",
    text: "Your free trial ends on {date}. Your membership then costs {price}, unless you cancel before that.",
  },
  renewalComing: {
    subject: "Your membership with {shop} renews soon",
    text: "Your membership renews on {date}, when {amount} will be due. If you don't want it to, cancel before then.",
  },
  priceChanged: {
    subject: "Your membership with {shop} has a new price",
    text: "From {date}, your membership renews at {price}. You can cancel at any time before then.",
  },
  cardExpiring: {
    subject: "Your card for {shop} expires soon",
    text: "The card that pays your membership ({card}) expires at the end of {date}. Please change it, so that your membership can renew.",
  },
  membershipCancelled: {
    subject: "Your membership with {shop} is cancelled",
    text: "Your membership will end on {date}, and will not renew. Until then you can change your mind.",
  },
  membershipPaused: {
    subject: "Your membership with {shop} is paused",
    text: "Your membership will not renew while it is paused. You keep the time that you have paid for.",
  },
  membershipResumed: {
    subject: "Your membership with {shop} goes on",
    text: "Your membership goes on. It renews on {date} at {price}, until you cancel.",
  },
  membershipEnded: {
    subject: "Your membership with {shop} has ended",
    text: "Your membership has ended, and will not renew. Thank you for having been a member.",
  },
  membershipUnpaid: {
    subject: "Your membership with {shop} has ended unpaid",
    text: "We have seen no payment for your membership's last period, so it has ended. We will not ask for that payment again.",
  },
  memberLink: {
    subject: "Your link to your account with {shop}",
    text: "Here is the link that you asked for. It works for a week. If you did not ask for it, you can ignore this.",
  },
};

export const MESSAGES = { ...ORDER_MESSAGES, ...MEMBER_MESSAGES };

export type OrderMessageName = keyof typeof ORDER_MESSAGES;
export type MemberMessageName = keyof typeof MEMBER_MESSAGES;
export type MessageName = keyof typeof MESSAGES;

export const MESSAGE_NAMES = Object.keys(MESSAGES) as MessageName[];

/** The labels around a message. They are part of `WORDING`. */
export const MAIL_WORDING = {
  mailSender: "Your order",
  mailTestSubject: "[Test] {subject}",
  mailTestText: "This is a test. No real money moved.",
  mailHelp: "Need help? {contact}",
  mailEither: "{one} or {other}",
  viewOrder: "View your order",
  descriptionLabel: "For",
  receivedLabel: "Received so far",
  paidOn: "Paid {date} (UTC)",
  paidOnWith: "Paid {date} (UTC) by {method}",
  methodEnding: "{method} ending {last4}",
  byCard: "card",
  byTransfer: "bank transfer",
  byCash: "cash on delivery",
  byBalance: "balance",
};
