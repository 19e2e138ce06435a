//! Who a peer is: certificates, trust, revocation and names.
