//! Every kernel runs on every device, and is compared with its plain call.
