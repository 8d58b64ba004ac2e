module oneAPIRs

end
